from wv_jax.cli.main import main

main()
