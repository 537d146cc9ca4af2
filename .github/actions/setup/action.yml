name: Set up the kit
description: Installs the locked libraries and puts `bench` on the path.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: requirements-dev.txt
    - shell: bash
      run: |
        make setup
        echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
