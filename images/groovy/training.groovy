// Uses what most scripts use, while the image is built.
class Word {
    String text
    int size() { text.size() }
}

def words = 'one two three'.split().collect { new Word(text: it) }
def sizes = words.findAll { it.size() > 0 }.collectEntries { [it.text, it.size()] }
for (n in 1..2) {
    println "$n: ${sizes.values().sum() / n}"
}
new File('/etc/cee-version').text = GroovySystem.version + '\n'
