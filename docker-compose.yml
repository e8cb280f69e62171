# `docker compose up` serves http://localhost:8000. docs/deployment.md explains each choice.
name: turntag

x-server: &server
  environment:
    TURNTAG_REDIS_URL: redis://redis:6379
    TURNTAG_ALLOW_ANONYMOUS: "1" # Safe only while the ports are published on loopback.
    TURNTAG_API_KEYS: # These two come from the shell or .env, if set there.
    TURNTAG_WORKERS:
  networks: [default, state]
  depends_on:
    redis:
      condition: service_healthy
  read_only: true
  volumes: [/tmp] # Large batches are spooled here.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  api:
    <<: *server
    build:
      context: .
      target: cpu
    ports: ["127.0.0.1:8000:8000"]

  api-gpu:
    <<: *server
    profiles: [gpu]
    build:
      context: .
      target: cuda
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  redis:
    image: redis:7.2-alpine
    command: >-
      redis-server
      --dir /data
      --save ""
      --appendonly yes
      --appendfsync ${REDIS_APPENDFSYNC:-always}
      --maxmemory ${REDIS_MAXMEMORY:-1gb}
      --maxmemory-policy noeviction
    networks: [state]
    volumes: ["redis-data:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping] # With -e it fails while the data is still loading.
      interval: 2s
      start_period: 60s
    restart: unless-stopped

networks:
  state:
    internal: true

volumes:
  redis-data:
