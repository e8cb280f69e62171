"""model2vec's classifier, starting from the pretrained word vectors that `chat` starts from."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from model2vec.inference import StaticModelPipeline
from safetensors import safe_open
from tokenizers import Tokenizer

from benchmarks.peers.classifier import Predict, main

_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DIMENSIONS = 128


def train(texts: list[str], acts: list[str], folder: Path) -> None:
    from model2vec.train import StaticModelForClassification  # Labelling needs no torch.

    model = StaticModelForClassification.from_static_model(model=_base(texts), hidden_dim=256)
    model.fit(
        texts, acts, learning_rate=5e-3, batch_size=1024, max_epochs=3, test_size=0.02, device="cpu"
    )
    model.to_pipeline().save_pretrained(str(folder))


def load(folder: Path) -> Predict:
    pipeline = StaticModelPipeline.from_pretrained(folder)
    return lambda texts: pipeline.predict(texts, use_multiprocessing=False).tolist()


def _base(texts: list[str]) -> StaticModel:
    """The principal components of the vectors of the tokens that occur in the texts."""
    definition = json.loads(Path(hf_hub_download(_BASE, "tokenizer.json")).read_bytes())
    definition |= {"added_tokens": [], "post_processor": None, "padding": None, "truncation": None}
    encodings = Tokenizer.from_str(json.dumps(definition)).encode_batch_fast(list(set(texts)))
    special = range(definition["model"]["unk_id"] + 1)
    kept = sorted({*special, *(token for encoding in encodings for token in encoding.ids)})
    definition["model"]["vocab"] = [definition["model"]["vocab"][token] for token in kept]

    with safe_open(hf_hub_download(_BASE, "model.safetensors"), "numpy") as weights:
        vectors = weights.get_tensor("embeddings.word_embeddings.weight")[kept]
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    tokenizer = Tokenizer.from_str(json.dumps(definition))
    return StaticModel(vectors @ axes[:, -_DIMENSIONS:], tokenizer, normalize=True)


if __name__ == "__main__":
    main(train, load)
