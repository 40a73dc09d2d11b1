# From the root of the repository:
#
#     docker build -f deploy/docker/Dockerfile -t countersign .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/countersign /countersign

# Agents need a shell and tools, so this is no empty image. Build on it to add those that yours use.
FROM debian:bookworm-slim
# Containers may not make user namespaces, so there is no bubblewrap: the sandbox is Landlock, which needs no privilege.
# Debian keeps only the newest version of a package, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 countersign \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/countersign/home countersign \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/countersign /var/lib/countersign/home
COPY --from=build /countersign /usr/bin/countersign
USER 10001:10001
ENV COUNTERSIGN_DATA_DIR=/var/lib/countersign/data COUNTERSIGN_LISTEN=0.0.0.0:8787
VOLUME /var/lib/countersign
EXPOSE 8787
HEALTHCHECK CMD ["curl", "--silent", "--fail", "--noproxy", "*", "http://127.0.0.1:8787/readyz"]
# tini reaps the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "countersign"]
CMD ["serve"]
