"""Chunks as the documents of an OpenSearch index."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import opensearchpy
from opensearchpy import helpers

from crawler.errors import CrawlerError, Refusal, UsageError
from crawler.index.target import ChunkRow

_MODEL_KEY = "tiptoe_embedding_model"
_ROWS_A_READ = 5000
_KEYWORD = {"type": "keyword"}
_FIELDS = {
    "crawl": _KEYWORD,
    "id": _KEYWORD,
    "url": _KEYWORD,
    "title": {"type": "text"},
    "headings": {"type": "text"},
    "text": {"type": "text"},
    "digest": _KEYWORD,
    "embedding_digest": _KEYWORD,
}
logging.getLogger("opensearch").addHandler(logging.NullHandler())  # its failures are raised as well


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except opensearchpy.AuthenticationException:
        raise CrawlerError("OpenSearch refused the user name or password") from None
    except opensearchpy.ConnectionError as error:
        raise CrawlerError(f"OpenSearch cannot be reached: {error.info}") from None
    except helpers.BulkIndexError as error:
        [failure] = error.errors[0].values()
        raise CrawlerError(f"OpenSearch refused a row: {str(failure.get('error'))[:300]}") from None
    except opensearchpy.OpenSearchException as error:
        raise CrawlerError(f"OpenSearch: {str(error)[:300]}") from None


def _connection_settings(url: str) -> tuple[dict[str, Any], str]:
    """What the client takes, and the name of the index. ValueError if the URL gives none."""
    parts = urlsplit(url.removeprefix("opensearch+"))
    prefix, _, index = parts.path.rstrip("/").rpartition("/")
    query, is_secure = dict(parse_qsl(parts.query)), parts.scheme == "https"
    if not parts.hostname or not index or set(unquote(index)) & set("*,") or query.keys() - {"ca_certs"}:
        raise ValueError
    host = {"host": parts.hostname, "port": parts.port or (443 if is_secure else 80), "url_prefix": prefix}
    settings: dict[str, Any] = {"hosts": [host], "use_ssl": is_secure, **query}
    if parts.username:
        password = unquote(parts.password or "") or os.environ.get("OPENSEARCH_PASSWORD", "")
        settings["http_auth"] = (unquote(parts.username), password)
    return settings, unquote(index)


class OpenSearchTarget:
    @_explained()
    def open(self, url: str, crawl: str) -> None:
        try:
            settings, self._index = _connection_settings(url)
        except ValueError:
            raise UsageError(
                "write the index as opensearch+https://USER:PASSWORD@HOST:PORT/INDEX?ca_certs=FILE, "
                "with special characters percent-encoded"
            ) from None
        self._client = opensearchpy.OpenSearch(**settings, timeout=60, max_retries=1)
        self._crawl, self._has_changed = crawl, False

    @_explained()
    def model(self) -> str | None:
        try:
            found = self._client.indices.get_mapping(index=self._index)
        except opensearchpy.NotFoundError:
            return None
        models = [each["mappings"].get("_meta", {}).get(_MODEL_KEY) for each in found.values()]
        if len(models) != 1 or models[0] is None:
            raise Refusal(f"the index {self._index!r} was not made by sync: name another")
        return str(models[0])

    @_explained()
    def create(self, model: str, dimensions: int) -> None:
        fields: dict[str, Any] = dict(_FIELDS)
        settings = {}
        if dimensions and self._has_knn():
            method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
            fields["embedding"] = {"type": "knn_vector", "dimension": dimensions, "method": method}
            settings["index.knn"] = True
        else:
            fields["embedding"] = {"type": "float", "index": False, "doc_values": False}
        body = {"settings": settings, "mappings": {"_meta": {_MODEL_KEY: model}, "properties": fields}}
        try:
            self._client.indices.create(index=self._index, body=body)
        except opensearchpy.RequestError:
            if self.model() != model:  # unless the sync of another crawl has just made it
                raise

    def _has_knn(self) -> bool:
        """The k-NN plug-in is in every distribution but the minimal one."""
        try:
            plugins = self._client.cat.plugins(params={"format": "json"})
        except opensearchpy.AuthorizationException:
            return True
        return any("knn" in each["component"] for each in plugins)

    def stored(self) -> Iterator[tuple[str, str, str]]:
        fields = ["id", "digest", "embedding_digest"]
        query = {"query": {"term": {"crawl": self._crawl}}, "sort": "id", "_source": fields}
        with _explained():
            # Without a refresh, the last rows of a killed sync would not show.
            self._client.indices.refresh(index=self._index)
            while hits := self._search(query):
                yield from (tuple(hit["_source"][field] for field in fields) for hit in hits)
                query["search_after"] = hits[-1]["sort"]

    def _search(self, query: dict[str, Any]) -> list[dict[str, Any]]:
        params = {"allow_partial_search_results": "false", "size": _ROWS_A_READ}
        return list(self._client.search(index=self._index, body=query, params=params)["hits"]["hits"])

    @_explained()
    def embeddings(self, ids: Sequence[str]) -> dict[str, list[float]]:
        reply = self._client.mget(index=self._index, body={"ids": list(map(self._document_id, ids))})
        rows = [document["_source"] for document in reply["docs"] if document.get("found")]
        return {row["id"]: row["embedding"] for row in rows}

    def write(self, rows: Sequence[ChunkRow]) -> None:
        documents = [dataclasses.asdict(row) | {"crawl": self._crawl} for row in rows]
        self._send([{"_id": self._document_id(each["id"]), "_source": each} for each in documents])

    def delete(self, ids: Sequence[str]) -> None:
        self._send(
            [{"_op_type": "delete", "_id": self._document_id(each)} for each in ids], ignore_status=404
        )

    @_explained()
    def _send(self, actions: list[dict[str, Any]], **settings: Any) -> None:
        self._has_changed = True
        helpers.bulk(self._client, actions, index=self._index, max_retries=3, **settings)

    def _document_id(self, chunk_id: str) -> str:
        return f"{self._crawl}:{chunk_id}"

    def close(self) -> None:
        if self._has_changed:
            with suppress(opensearchpy.OpenSearchException):  # the server would do it within a second
                self._client.indices.refresh(index=self._index)
        self._client.close()
