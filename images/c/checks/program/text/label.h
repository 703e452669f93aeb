void print_label(const char *line);
