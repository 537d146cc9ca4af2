# An engine's image with one dataset loaded. The context holds source/, and in opt/bench/bench only core, server
# and this engine's folder.
ARG BASE
FROM ${BASE}
COPY . /
ARG ENGINE
RUN python3 -m compileall -q /opt/bench \
 && install -d -o bench -g bench /store \
 && setpriv --reuid bench --regid bench --clear-groups env HOME=/tmp \
    python3 -m bench.server load --engine "${ENGINE}" --source /source --store /store --progress \
 && rm -rf /source /Dockerfile /tmp/*
