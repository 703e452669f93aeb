FROM cee-clang:latest
