mod text;

use std::{env, fs, hint::black_box, io, process, thread, time::Duration};

fn depth(n: u32) -> u32 {
    let pad = black_box([1u8; 64]);
    if n == 0 { 0 } else { depth(n - 1) + u32::from(black_box(&pad)[0]) }
}

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match args[0].as_str() {
        "echo" => io::stdin().lines().for_each(|line| println!("{}", text::label(&line.unwrap()))),
        "devices" => fs::write("/dev/stdout", fs::read("/dev/stdin")?)?,
        "args" => println!("{}", args[1..].join("\n")),
        "exit" => {
            print!("{}", "0123456789\n".repeat(20000));
            process::exit(3);
        }
        "raise" => {
            println!("before");
            panic!("boom");
        }
        "hang" => {
            println!("before");
            thread::sleep(Duration::from_secs(60));
        }
        "hog" => loop {
            black_box(vec![1u8; 8 << 20].leak());
        },
        "deep" => println!("{}", depth(args[1].parse().unwrap())),
        _ => {
            let path = env::temp_dir().join("note");
            fs::write(&path, "scratch")?;
            let date = process::Command::new("date")
                .env("TZ", "Asia/Kolkata")
                .args(["-d@0", "+%R"])
                .output()?;
            let root = thread::spawn(|| 2f64.sqrt()).join().unwrap();
            let when = String::from_utf8_lossy(&date.stdout);
            println!("{} {root:.3} {}", when.trim(), fs::read_to_string(&path)?);
        }
    }
    Ok(())
}
