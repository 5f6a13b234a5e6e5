"""A published model's files, from a folder or by name from the Hugging Face hub."""

import contextlib
import os
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from wv_jax.errors import InputError, import_extra
from wv_jax.text.files import read_json


@dataclass(frozen=True)
class ModelFiles:
    name: str

    def find(self, file: str) -> Path | None:
        """None if the model has no such file. What is in the hub's cache is used without the network."""
        if os.path.isdir(self.name):
            return path if (path := Path(self.name, file)).is_file() else None
        hub, errors = (import_extra(name, "pretrained") for name in ("huggingface_hub", "huggingface_hub.errors"))
        try:
            cached = hub.try_to_load_from_cache(self.name, file)
            path = hub.hf_hub_download(self.name, file) if cached is None else cached
            return Path(path) if isinstance(path, str) else None
        except errors.LocalEntryNotFoundError as error:
            if getattr(getattr(error.__cause__, "response", None), "status_code", None) == HTTPStatus.NOT_FOUND:
                note_absence(hub.try_to_load_from_cache(self.name, "config.json"), file)
                return None
            raise InputError(
                f"{self.name} is no file or folder here, and the hub is out of reach or refuses its {file}. "
                f"Check the name and the network; "
                f"or run `hf download {self.name} --local-dir FOLDER` where there is one, and name FOLDER"
            ) from error
        except errors.EntryNotFoundError:
            return None
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            raise InputError(f"{self.name} is not a file, a folder or a public model on the hub") from error

    def require(self, file: str) -> Path:
        if (path := self.find(file)) is None:
            raise InputError(f"found no {file} for {self.name}: expected a BERT model, with its weights in one file")
        return path

    def json(self, file: str, required: bool = False) -> Any:
        """An empty object if the file is missing."""
        path = self.require(file) if required else self.find(file)
        return read_json(path) if path else {}


def note_absence(cached_config: object, file: str) -> None:
    """A mirror's bare 404 leaves no mark in the cache, as the hub's own does, so the model would not open offline."""
    if isinstance(cached_config, str):
        snapshot = Path(cached_config).parent
        with contextlib.suppress(OSError):
            (mark := snapshot.parents[1] / ".no_exist" / snapshot.name / file).parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
