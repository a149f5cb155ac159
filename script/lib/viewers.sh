# What opens profiles: a browser, a notebook's kernel and speedscope. Source python.sh first.

want_viewers() {
    want_python_build_tools
    want_command chromium chromium fonts-dejavu-core
    want_command npm npm
}

build_viewers() {
    local packages
    build_python system test gevent viewers
    mapfile -t packages <script/requirements/npm.txt
    unless_done build/tools/npm/.installed "${packages[*]}" \
        npm install --silent --ignore-scripts --prefix build/tools/npm "${packages[@]}"
}
