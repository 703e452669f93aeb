/*
 * Linked into every program. Debian's libxml2 has the headers of one version and the code of an
 * older one, and its own xmlCheckVersion() says so on stderr as each COBOL program starts.
 */
void xmlCheckVersion(int version)
{
	(void)version;
}
