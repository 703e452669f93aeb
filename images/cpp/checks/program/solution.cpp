#include <bits/stdc++.h>

#include "label.hpp"

using namespace std;

static int depth(int n)
{
	volatile char pad[64] = { 1 };
	return n ? depth(n - 1) + pad[0] : 0;
}

static void usual()
{
	locale::global(locale("en_US.UTF-8"));
	auto path = filesystem::temp_directory_path() / "note";
	ofstream(path) << "scratch";
	string word;
	ifstream(path) >> word;
	long minutes = chrono::locate_zone("Asia/Kolkata")->get_info(chrono::sys_seconds()).offset / 1min;
	double root = 2;
	thread([&] { root = sqrt(root); }).join();
	printf("%02ld:%02ld %.3f %s\n", minutes / 60, minutes % 60, root, word.c_str());
}

int main(int argc, char **argv)
{
	string mode = argv[1], line;
	setlocale(LC_ALL, "");
	if (mode == "echo") {
		while (getline(cin, line))
			cout << "→ " << line << ' ' << characters(line.c_str()) << '\n';
	} else if (mode == "devices") {
		ofstream("/dev/stdout") << ifstream("/dev/stdin").rdbuf();
	} else if (mode == "args") {
		for (int i = 2; i < argc; i++)
			cout << argv[i] << '\n';
	} else if (mode == "exit") {
		for (int i = 0; i < 20000; i++)
			cout << "0123456789\n";
		exit(3);
	} else if (mode == "raise") {
		cout << "before\n";
		throw runtime_error("boom");
	} else if (mode == "hang") {
		cout << "before\n";
		this_thread::sleep_for(60s);
	} else if (mode == "hog") {
		for (vector<string> kept;;)
			kept.emplace_back(8 << 20, 'x');
	} else if (mode == "deep") {
		cout << depth(atoi(argv[2])) << '\n';
	} else {
		usual();
	}
}
