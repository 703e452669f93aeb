unsigned long characters(const char *line);
