# INPUT=./my-scans docker compose run --rm docproc
services:
  docproc:
    build:
      context: .
      dockerfile: infra/Dockerfile
    command: ["run", "/inbox"]
    init: true
    volumes:
      - ${INPUT:-./samples}:/inbox:ro
      - state:/state
      - downloaded-models:/home/docproc/.cache

volumes:
  state:
  downloaded-models:
