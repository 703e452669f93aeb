FROM cee-cc:latest
# g++ uses the precompiled header only with these flags, which match languages.json.
RUN cee-install g++ \
 && header=$(echo /usr/include/*/c++/*/bits/stdc++.h) \
 && g++ -std=gnu++20 -O2 -pthread -x c++-header -o "$header.gch" "$header" \
 && g++ -dumpfullversion >/etc/cee-version
