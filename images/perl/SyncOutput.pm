# As on a terminal, what a program has printed survives a kill.
package SyncOutput;
$| = 1;
