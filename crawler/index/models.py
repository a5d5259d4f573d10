"""Embedding models: a local one on ONNX Runtime, or one behind an OpenAI-compatible endpoint."""

import functools
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import numpy
from numpy.typing import NDArray

from crawler.config import has_model
from crawler.errors import CrawlerError, UsageError, require_extra
from crawler.index.model_names import DEFAULT_MODEL

Vectors = NDArray[numpy.float32]
_ONNX_EDITIONS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
"""The same weights, also in an 8-bit file that runs on any processor."""
_ENDPOINT_PREFIX = "openai:"
_USUAL_INPUT_LENGTH = 512


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""


def load(model: str, *, quick: bool = False) -> Embedder:
    """The model of this name. `quick` allows 8-bit weights, for vectors that stay in our own index."""
    is_local = Path(model).is_dir() or "/" in model
    if is_local and not model.startswith(_ENDPOINT_PREFIX):
        require_extra("embed", "onnxruntime")
        return _local_model(model, quick and model in _ONNX_EDITIONS)
    require_extra("embed", "openai")
    return EndpointModel(model.removeprefix(_ENDPOINT_PREFIX))


def _of_unit_length(rows: Sequence[Any]) -> Vectors:
    vectors = numpy.array(rows, dtype=numpy.float32)
    vectors /= numpy.maximum(numpy.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


class LocalModel:
    """A sentence-transformers model with ONNX weights, from Hugging Face or a folder."""

    def __init__(self, model: str, quantized: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = f"onnx/model{'_quantized' if quantized else ''}.onnx"
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # whole texts are spread over the cores instead
        settings.log_severity_level = 3
        try:
            path = _model_file(_ONNX_EDITIONS.get(model, model), weights)
            self._session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(_model_file(model, "tokenizer.json")))
            pooling = json.loads(_model_file(model, "1_Pooling/config.json").read_bytes())
            limits = json.loads(_model_file(model, "sentence_bert_config.json").read_bytes())
        except Exception as error:  # these libraries' errors share no other base
            reason = str(error).strip().partition("\n")[0]
            raise CrawlerError(
                f"the model {model!r} cannot be loaded: it must be a sentence-transformers model with "
                f"{weights}, in a folder or on Hugging Face ({reason})"
            ) from None
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=limits.get("max_seq_length") or _USUAL_INPUT_LENGTH)
        self._tokenizer = tokenizer.compile()
        self._pools_first = bool(pooling.get("pooling_mode_cls_token"))
        self._input_names = [each.name for each in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolExecutor(cores) as threads:
            return _of_unit_length(list(threads.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> Any:
        """Alone, a text needs no padding, and its vector cannot depend on the rest of a batch."""
        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        return states[0] if self._pools_first else states.mean(axis=0)


_local_model = functools.lru_cache(maxsize=2)(LocalModel)


def _model_file(model: str, name: str) -> Path:
    """The path of a model's file. One that was downloaded before is used without asking the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model).is_dir():
        return Path(model, name)
    cached = try_to_load_from_cache(model, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))


class EndpointModel:
    """A model at OPENAI_BASE_URL, or at OpenAI."""

    def __init__(self, name: str) -> None:
        import openai

        if not has_model():
            raise UsageError(
                f"the model {name!r} needs OPENAI_API_KEY or OPENAI_BASE_URL; "
                f"a local one is named as {DEFAULT_MODEL} is"
            )
        self._name = name
        self._client = openai.OpenAI(api_key=os.environ.get("OPENAI_API_KEY") or "no-key", timeout=120)

    def embed(self, texts: Sequence[str]) -> Vectors:
        import openai

        try:
            reply = self._client.embeddings.create(model=self._name, input=list(texts))
            rows = {each.index: each.embedding for each in reply.data}
            return _of_unit_length([rows[number] for number in range(len(texts))])
        except openai.OpenAIError as error:
            reason = str(error).replace(self._client.api_key, "***")[:300]
        except (AttributeError, LookupError, TypeError, ValueError):
            reason = "its reply is not one vector for each text"
        raise CrawlerError(f"the model {self._name!r} at {self._client.base_url.host} failed: {reason}")
