FROM cee-conda-typescript:latest
