package com.example

import com.example.text.label
import java.io.File
import java.time.Instant
import java.time.ZoneId
import kotlin.math.sqrt
import kotlin.system.exitProcess
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.runBlocking

fun depth(n: Int): Int = if (n == 0) 0 else 1 + depth(n - 1)

fun usual() {
    val file = File.createTempFile("note", "").apply { writeText("scratch") }
    val time = Instant.EPOCH.atZone(ZoneId.of("Asia/Kolkata"))
    val root = runBlocking(Dispatchers.Default) { sqrt(2.0) }
    println("%tR %.3f %s".format(time, root, file.readText()))
}

fun main(args: Array<String>) {
    when (args[0]) {
        "echo" -> generateSequence(::readlnOrNull).forEach { println(label(it)) }
        "devices" -> File("/dev/stdout").writeText(File("/dev/stdin").readText())
        "args" -> args.drop(1).forEach(::println)
        "exit" -> {
            print("0123456789\n".repeat(20000))
            exitProcess(3)
        }
        "raise" -> {
            println("before")
            error("boom")
        }
        "hang" -> {
            println("before")
            Thread.sleep(60000)
        }
        "hog" -> println(List(1000) { ByteArray(8 shl 20) }.size)
        "deep" -> println(depth(args[1].toInt()))
        "usual" -> usual()
    }
}
