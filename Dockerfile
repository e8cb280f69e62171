# Two targets: `cpu` (the default) and `cuda`. docs/deployment.md shows how to run them.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/turntag/bin:$PATH

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
RUN python -m venv /opt/turntag
COPY docker docker
RUN pip install --no-compile --no-deps --only-binary :all: -r docker/requirements.txt
COPY pyproject.toml README.md ./
COPY service service
COPY training training
COPY models all-models
# Folders of models/ to put in the image. swda is left out: its data forbids commercial use.
ARG MODELS="chat mrda"
RUN mkdir models && for model in $MODELS; do cp -r "all-models/$model" models/ || exit; done
RUN pip install --no-compile --no-deps . && pip check

FROM build AS build-cpu
RUN sh docker/trim.sh

# The two ONNX Runtime packages share their files, so the one must go before the other comes.
FROM build AS build-cuda
RUN pip uninstall -y onnxruntime
RUN pip install --no-compile --no-deps --only-binary :all: -r docker/requirements-cuda.txt
RUN sh docker/trim.sh

FROM base AS runtime
# The base image has no byte code, and the server's user cannot write any. Without this, each
# start and each health check would compile the standard library again.
RUN python -m compileall -q -j 0 --invalidation-mode unchecked-hash -x '/(tests?|site-packages)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
USER 10001:10001
ENV TURNTAG_HOST=0.0.0.0 TURNTAG_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python", "-c", \
    "import http.client, os, sys; \
    server = http.client.HTTPConnection('127.0.0.1', int(os.environ['TURNTAG_PORT'])); \
    server.request('GET', '/readyz'); \
    sys.exit(server.getresponse().status != 200)"]
ENTRYPOINT ["turntag"]
CMD ["serve"]

# CUDA and cuDNN come as wheels, and the NVIDIA Container Toolkit mounts the host's driver.
FROM runtime AS cuda
ENV TURNTAG_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/turntag /opt/turntag

FROM runtime AS cpu
COPY --from=build-cpu /opt/turntag /opt/turntag
