# Palate with every part shared. This file has not been run: see docs/deployment.md.
#
# Set POSTGRES_PASSWORD, REDIS_PASSWORD, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and PALATE_TOKEN, then:
#   docker compose up --detach
#   docker compose run --rm dagster palate run

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}

x-environment: &environment
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
  REDIS_PASSWORD: ${REDIS_PASSWORD:?}

x-palate: &palate
  build:
    context: ../..
    dockerfile_inline: |
      FROM python:3.13-slim
      RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists
      COPY . /source
      RUN pip install --no-cache-dir '/source[postgres,s3,celery,dask]'
      ENV DAGSTER_DISABLE_TELEMETRY=1 MLFLOW_DISABLE_TELEMETRY=true
      WORKDIR /project
  environment: *environment
  restart: unless-stopped
  depends_on:
    bucket: { condition: service_completed_successfully }
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  postgres:
    image: postgres:17
    environment: { POSTGRES_USER: palate, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}" }
    healthcheck: { test: pg_isready -h 127.0.0.1 -U palate, interval: 5s }
    volumes: [postgres:/var/lib/postgresql/data]

  redis:
    image: redis:7
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?}"]

  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -dir=/data -ip=s3 -s3 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
    environment: *keys
    volumes: [s3:/data]

  bucket:
    <<: *palate
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('palate', exist_ok=True)"]
    restart: on-failure
    depends_on: [s3]

  mlflow:
    <<: *palate
    command: >
      mlflow server --host 0.0.0.0 --workers 1 --allowed-hosts mlflow:5000,127.0.0.1:5000,localhost:5000
      --backend-store-uri sqlite:////data/mlflow.db --artifacts-destination /data/artifacts
    environment: { MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" }
    ports: ["127.0.0.1:5000:5000"]
    volumes: [mlflow:/data]

  dask-scheduler:
    <<: *palate
    command: dask scheduler --no-dashboard

  dask-worker:
    <<: *palate
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --no-dashboard
    deploy: { replicas: 2 }

  worker:
    <<: *palate
    command: palate worker
    deploy: { replicas: 2 }
    stop_grace_period: 10m
    volumes: ["./palate.toml:/project/palate.toml:ro"]

  # Runs the schedules and sensors. Its pages are not published: `palate ui` listens on 127.0.0.1 alone.
  dagster:
    <<: *palate
    command: palate ui
    volumes: [".:/project"]

  web:
    <<: *palate
    command: palate -C s3://palate/state serve --host 0.0.0.0 --allow-host localhost
    environment: { <<: *environment, PALATE_TOKEN: "${PALATE_TOKEN:?}" }
    ports: ["127.0.0.1:8000:8000"]

volumes: { postgres: {}, s3: {}, mlflow: {} }
