"""Deployment settings, read from MCTREE_* variables."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from mctree.errors import Invalid
from mctree.limits import Limits

PATH_PREFIX = r"(/[A-Za-z0-9._~%@:+-]+)*/?"


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="MCTREE_", env_ignore_empty=True)

    data_dir: Path = Path("mctree-data")
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    lease_s: float = Field(60, ge=1)
    query_timeout_s: float = Field(15, ge=1)
    client_timeout_s: float = Field(30, ge=1)
    idle_timeout_s: float = Field(75, ge=1)  # load balancers commonly give up after 60
    path_prefix: str = Field("", pattern=f"^{PATH_PREFIX}$")
    threads: PositiveInt | None = None
    api_keys: Annotated[list[SecretStr], NoDecode] = []
    predict_keys: Annotated[list[SecretStr], NoDecode] = []
    allowed_hosts: Annotated[list[str], NoDecode] = []
    max_queued_jobs: PositiveInt = 1000
    max_waiting_requests: PositiveInt = 32
    max_unread_bytes: PositiveInt = 2 << 30
    max_json_bytes: PositiveInt = 64 << 20
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("api_keys", "predict_keys", "allowed_hosts", mode="before")
    @classmethod
    def _split_commas(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        return [item.strip() for item in given.split(",") if item.strip()]

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower(cls, given: str) -> str:
        return given.lower()

    def database(self) -> str:
        return self.database_url or f"sqlite:///{self._file_in_url('mctree.sqlite')}"

    def broker(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self._file_in_url('broker.sqlite')}"

    def _file_in_url(self, name: str) -> str:
        try:
            # Private, because it holds the users' tables.
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Invalid(
                f"Cannot make the data folder {self.data_dir}: {error.strerror}. "
                "Choose another with MCTREE_DATA_DIR."
            ) from None
        return quote(str(self.data_dir.resolve() / name))


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"MCTREE_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise Invalid(" ".join(faults)) from None
