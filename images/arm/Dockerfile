# An engine's image with one dataset loaded. The context holds opt/bench/bench/server and source/, and nothing else.
ARG BASE
FROM ${BASE}
COPY . /
ARG ENGINE
RUN python3 -m compileall -q /opt/bench \
 && install -d -o bench -g bench /store \
 && setpriv --reuid bench --regid bench --clear-groups env HOME=/tmp \
    python3 -m bench.server load --engine "${ENGINE}" --source /source --store /store \
 && rm -rf /source /Dockerfile /tmp/*
