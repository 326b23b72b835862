"""docproc on Airflow. The DAGs are in `docproc_dags.dags`."""
