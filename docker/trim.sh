#!/bin/sh
# The last step of a build: removes what turntag never loads, and compiles the rest to byte code.
set -eu
cd "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

# tokenizers needs these only to download from a model hub.
hub="huggingface-hub hf-xet filelock fsspec httpcore2 httpx2 pyyaml tqdm truststore"
# ONNX Runtime needs these only in its tools.
tools="flatbuffers protobuf"
# shellcheck disable=SC2086
pip uninstall --quiet --yes $hub $tools setuptools pip

# ONNX Runtime's tools, and its library for C programs.
rm -rf onnxruntime/quantization onnxruntime/tools onnxruntime/transformers
rm -f onnxruntime/capi/libonnxruntime.so*

# Arrow is here for Parquet files, and not for cloud storage or for Flight, its network protocol.
rm -f pyarrow/*flight* pyarrow/*azure* pyarrow/*gcs* pyarrow/*s3*
rm -rf pyarrow/include pyarrow/src pyarrow/tests

find numpy -name tests -prune -exec rm -r {} +

python -m compileall -q -j 0 --invalidation-mode unchecked-hash .
