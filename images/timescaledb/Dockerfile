ARG BASE
FROM ${BASE}
COPY . /build
# Debian drops superseded revisions of a package, so only the upstream version can be pinned.
# The loader makes the cluster, so the package's own is turned off.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    postgresql-17 'postgresql-17-timescaledb=2.19.3*' \
 && rm -rf /var/lib/apt/lists/* /usr/share/doc/* /usr/share/man/* /usr/share/locale/* /etc/ssl/private/* \
 && ln -s /usr/lib/postgresql/17/bin/* /usr/local/bin/ \
 && install-wheels
