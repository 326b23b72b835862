#!/bin/sh
# Adds to the given file, which only its owner can read, each secret of docker-compose.yml that it lacks.
set -eu

file=$1
umask 077
touch "$file"
chmod 600 "$file"
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file" # an editor may have left the last line open

add() { grep -q "^$1=." "$file" || echo "$1=$2" >>"$file"; }
random_hex() { od -An -v -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

for name in ADMIN_PASSWORD POSTGRES_PASSWORD AIRFLOW_DATABASE_PASSWORD WAREHOUSE_PASSWORD MLFLOW_DATABASE_PASSWORD \
    VALKEY_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY API_SECRET_KEY REVIEW_TOKEN; do
    add "$name" "$(random_hex 20)"
done
add JWT_SECRET "$(random_hex 64)"
add FERNET_KEY "$(head -c 32 /dev/urandom | base64 | tr '+/' '-_')"
