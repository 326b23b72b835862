-- Run by psql when PostgreSQL first starts. Each database is open only to the role of its name.
\getenv airflow AIRFLOW_DATABASE_PASSWORD
\getenv warehouse WAREHOUSE_PASSWORD
\getenv mlflow MLFLOW_DATABASE_PASSWORD

CREATE ROLE airflow LOGIN PASSWORD :'airflow';
CREATE ROLE warehouse LOGIN PASSWORD :'warehouse';
CREATE ROLE mlflow LOGIN PASSWORD :'mlflow';

CREATE DATABASE airflow OWNER airflow;
CREATE DATABASE warehouse OWNER warehouse;
CREATE DATABASE mlflow OWNER mlflow;

REVOKE CONNECT ON DATABASE airflow, warehouse, mlflow FROM PUBLIC;
