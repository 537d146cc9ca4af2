# The driver and verifier. The arms' own images are under images/.
#
#   docker build --tag ts-agent-bench/driver .
#
# Behind a proxy that re-signs TLS, put its certificates in build-ca.crt. They do not reach the final image.
ARG BASE=debian:trixie-20261005-slim@sha256:a29215f6a35e51e22adffa17f89e9d2ef06214e64a2bad10d765c46aea49f11f

FROM ${BASE} AS system
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    ca-certificates docker-cli python3 python3-venv tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home bench \
 && install -d -o bench -g bench /work

FROM system AS libraries
ARG PIP_INDEX_URL
COPY requirements.txt build-ca.cr[t] /build/
RUN if [ -f /build/build-ca.crt ]; then export PIP_CERT=/build/build-ca.crt; fi \
 && python3 -m venv /opt/venv \
 && /opt/venv/bin/pip install --quiet --no-cache-dir --only-binary :all: \
    --require-hashes --requirement /build/requirements.txt

FROM system
COPY --from=libraries /opt/venv /opt/venv
COPY bench /opt/kit/bench
COPY images /opt/kit/images
COPY tasks /opt/kit/tasks
RUN chmod -R a+rX /opt/kit && /opt/venv/bin/python -m compileall -q /opt/kit/bench
ENV PATH=/opt/venv/bin:${PATH} PYTHONPATH=/opt/kit LANG=C.UTF-8 BENCH_CACHE_DIR=/tmp/cache
USER bench
WORKDIR /work
ENTRYPOINT ["python", "-m", "bench"]
CMD ["--help"]
