1;

function n = depth(n)
  if n > 0
    n = 1 + depth(n - 1);
  end
end

args = argv();
switch args{1}
  case "echo"
    while ischar(line = fgetl(stdin))
      disp(labelled(line));
    end
  case "devices"
    target = fopen("/dev/stdout", "w");
    fputs(target, fileread("/dev/stdin"));
    fclose(target);
  case "args"
    cellfun(@(arg) puts([arg "\n"]), args(2:end));
  case "exit"
    puts(repmat("0123456789\n", 1, 20000));
    exit(3);
  case "raise"
    disp("before");
    error("boom");
  case "hang"
    disp("before");
    pause(60);
  case "hog"
    kept = arrayfun(@(n) ones(1024) * n, 1:1000, "UniformOutput", false);
  case "deep"
    printf("%d\n", depth(str2double(args{2})));
  case "usual"
    path = tempname();
    word = "scratch";
    save(path, "word");
    setenv("TZ", "Asia/Kolkata");
    printf("%s %.3f %s\n", strftime("%H:%M", localtime(0)), max(eig([0 1; 2 0])), load(path).word);
end
