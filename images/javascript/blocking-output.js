// Node queues what a full pipe does not take, and loses the queue to process.exit(), to an
// uncaught error or to a kill. Writes to a terminal block instead; make these do the same.
for (const name of ["stdout", "stderr"]) {
  const { get } = Object.getOwnPropertyDescriptor(process, name);
  let stream;
  Object.defineProperty(process, name, {
    get() {
      if (!stream) {
        stream = get.call(process);
        stream._handle?.setBlocking?.(true);
      }
      return stream;
    },
  });
}
