ARG BASE
FROM ${BASE}
# Debian drops superseded revisions of a package, so only the upstream version can be pinned.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    'prometheus=2.53.3*' 'promtool=2.53.3*' \
 && rm -rf /var/lib/apt/lists/* /usr/share/doc/* /usr/share/man/* /usr/share/locale/*
