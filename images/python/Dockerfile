# What every arm shares: Python and the server's libraries. `bench images build` supplies BASE and wheels/.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3 tzdata \
 && rm -rf /var/lib/apt/lists/* /usr/share/doc/* /usr/share/man/* /usr/share/locale/* \
 && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home bench
COPY . /build
RUN install /build/install-wheels /usr/local/bin/ && install-wheels
ENV LANG=C.UTF-8 TZ=UTC PYTHONPATH=/opt/bench
