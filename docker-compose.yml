# docker compose up                  the server, its database, Prometheus, and Grafana on http://localhost:3000
# docker compose --profile load up   the same, with ten minutes of overload
name: spillway

services:
  spillway:
    build: {context: ., target: server}
    environment:
      # A small pool, so that a light load can fill it.
      SPILLWAY_CORE: 8
      SPILLWAY_MAX: 16
      SPILLWAY_QUEUE: 64
      SPILLWAY_DB_CONNECTIONS: 8
      SPILLWAY_DB: postgresql://spillway@postgres/spillway
      # libpq reads this, so the password needs no escaping for the URL.
      PGPASSWORD: &db-password ${POSTGRES_PASSWORD:-spillway}
      # In a container the admin address is not loopback: without a token, nothing can be changed.
      SPILLWAY_ADMIN_TOKEN: ${SPILLWAY_ADMIN_TOKEN:-}
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9464:9464"]
    depends_on:
      postgres: {condition: service_healthy}
    # The drain may take 25 s, and Docker would kill after 10.
    stop_grace_period: 35s

  postgres:
    image: postgres:17.6-bookworm
    environment:
      POSTGRES_USER: spillway
      POSTGRES_DB: spillway
      POSTGRES_PASSWORD: *db-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while the image makes its database, a temporary server answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=spillway]
      interval: 2s
      start_period: 60s

  prometheus:
    image: prom/prometheus:v3.15.0
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:13.2.3
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/spillway.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # Keeps the Prometheus plug-in that the image has. Grafana would otherwise fetch the newest at each start.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

  load:
    profiles: [load]
    build: {context: ., target: load}
    # 8 places held for 40 ms serve 200 requests a second. This offers about three times as many.
    command: [--threads=1, --connections=200, --duration=10m, --script=/pause.lua, "http://spillway:8080/db?ms=40&work=10"]
    configs:
      - {source: pause, target: /pause.lua}
    depends_on:
      spillway: {condition: service_healthy}
    # As process 1, wrk would ignore SIGTERM. On SIGINT it prints its figures and exits.
    stop_signal: SIGINT

configs:
  # With no pause, a refused client would ask again at once, and refusals would dwarf all else on the charts.
  pause:
    content: function delay() return math.random(100, 300) end

volumes:
  postgres:
  prometheus:
