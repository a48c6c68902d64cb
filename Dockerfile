FROM debian:12.12-slim AS base

FROM base AS build
WORKDIR /src
# The packages come before the sources, so that a change to the code does not install them again.
COPY scripts/install scripts/without-services scripts/
COPY scripts/packages/build scripts/packages/
RUN scripts/install build
COPY . .
RUN cmake --preset release -DSPILLWAY_TESTS=OFF && cmake --build --preset release --target spillway
# The packages that own the libraries which the program links: read from it, so the list is never out of date.
RUN objdump -p build/release/spillway | awk '$1 == "NEEDED" {print "*/" $2}' | xargs dpkg-query --search >owners \
 && cut -d: -f1 owners | sort -u >runtime-packages

# For the profile `load` of docker-compose.yml: wrk has no official image.
FROM base AS load
RUN apt-get update && apt-get install -y --no-install-recommends wrk && rm -r /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["wrk"]

FROM base AS server
COPY --from=build /src/runtime-packages /tmp/
RUN apt-get update && xargs apt-get install -y --no-install-recommends </tmp/runtime-packages \
 && rm -r /var/lib/apt/lists/* /tmp/runtime-packages
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/spillway spillway
COPY --from=build /src/build/release/spillway /usr/local/bin/
USER 10001:10001
# Without SPILLWAY_DB, the server makes spillway.db here.
WORKDIR /var/lib/spillway
ENV SPILLWAY_LISTEN=0.0.0.0:8080 SPILLWAY_ADMIN_LISTEN=0.0.0.0:9464
EXPOSE 8080 9464
# Bash can open a socket, which spares the image an HTTP client.
HEALTHCHECK --interval=5s --timeout=3s --start-period=10s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${SPILLWAY_ADMIN_LISTEN##*:} && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]]"]
ENTRYPOINT ["spillway"]
CMD ["serve"]
