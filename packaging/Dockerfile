# From the repository's root: docker build -f packaging/Dockerfile -t engine .
# docs/guides/deploy.md has the options that the sandbox needs from `docker run`.
FROM debian:12-slim AS build
WORKDIR /src
COPY deps deps
COPY scripts/install-deps scripts/
RUN scripts/install-deps
COPY . .
RUN cmake --preset release \
    && cmake --build --preset release \
    && cpack --config build/release/CPackConfig.cmake -B /packages

FROM debian:12-slim
# A slim image leaves out /usr/share/doc, where the third-party notices are.
RUN --mount=type=bind,from=build,source=/packages,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends -o 'DPkg::Options::=--path-include=/usr/share/doc/engine/*' \
        /packages/engine_*.deb curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home engine \
    && install -d -o engine -g engine -m 0700 /data \
    && mkdir /catalog
# Every container of the image maps this one copy. `--build-arg EMBEDDING_PROVIDER=none` leaves it out.
ARG EMBEDDING_PROVIDER HF_ENDPOINT
ENV EMBEDDING_MODEL_DIR=/usr/share/engine/encoder
RUN engine memory setup --if-needed
USER 10001:10001
ENV ENGINE_HOST=0.0.0.0 ENGINE_PORT=8000 ENGINE_DATA_DIR=/data CATALOG_DIR=/catalog
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["sh", "-c", "curl --fail --silent --noproxy '*' http://127.0.0.1:$ENGINE_PORT/health"]
# tini collects the processes that a killed command orphans.
ENTRYPOINT ["tini", "--", "engine"]
CMD ["serve"]
