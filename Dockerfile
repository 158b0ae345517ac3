# docker build -t lastword:cpu .
# docker build -t lastword:cuda --build-arg VARIANT=cuda .
ARG VARIANT=cpu

FROM python:3.11-slim AS base

FROM base AS cpu
ENV UV_TORCH_BACKEND=cpu

# PyTorch's usual wheels bring CUDA's libraries, so only the driver has to come from the host.
FROM base AS cuda
# Some clusters, such as Google's, mount it here.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64

FROM ${VARIANT} AS build
ENV UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy VIRTUAL_ENV=/opt/lastword
WORKDIR /source
RUN pip install --no-cache-dir uv && uv venv /opt/lastword
COPY pyproject.toml constraints.txt ./
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --constraints constraints.txt --requirements pyproject.toml
COPY README.md ./
COPY lastword lastword
RUN uv pip install --no-deps .

FROM ${VARIANT}
# As process 1, a role that has no handler for SIGTERM would never be given it.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home lastword \
    && install -d -o lastword -g lastword /cache
COPY --from=build /opt/lastword /opt/lastword
# Only /cache and /tmp are written to, so the rest can be read-only.
ENV PATH=/opt/lastword/bin:$PATH \
    HOME=/tmp \
    HF_HOME=/cache/huggingface \
    LASTWORD_CACHE_DIR=/cache \
    LASTWORD_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8700
ENTRYPOINT ["tini", "--", "lastword"]
CMD ["--help"]
