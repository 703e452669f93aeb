import 'dart:io';
import 'dart:isolate';
import 'dart:math';

import 'text/label.dart';

int depth(int n) => n == 0 ? 0 : 1 + depth(n - 1);

Future<void> main(List<String> args) async {
  switch (args[0]) {
    case 'echo':
      for (String? line; (line = stdin.readLineSync()) != null;) print(label(line!));
    case 'devices':
      File('/dev/stdout').writeAsBytesSync(File('/dev/stdin').readAsBytesSync(),
          mode: FileMode.writeOnly);
    case 'args':
      args.skip(1).forEach(print);
    case 'exit':
      stdout.write('0123456789\n' * 20000);
      exit(3);
    case 'raise':
      print('before');
      throw StateError('boom');
    case 'hang':
      print('before');
      sleep(Duration(minutes: 1));
    case 'hog':
      print(List.generate(1000, (i) => List.filled(1 << 20, i)).length);
    case 'deep':
      print(depth(int.parse(args[1])));
    case 'usual':
      final file = File('${Directory.systemTemp.path}/note')..writeAsStringSync('scratch');
      final date = Process.runSync('date', ['-d@0', '+%R'], environment: {'TZ': 'Asia/Kolkata'});
      final root = await Isolate.run(() => sqrt(2));
      print('${date.stdout.trim()} ${root.toStringAsFixed(3)} ${file.readAsStringSync()}');
  }
}
