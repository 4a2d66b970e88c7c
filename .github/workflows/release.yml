# Publishes both packages and the site from a tag. spec/contributing.md has the one-time settings.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: release

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0 # The tests run earlier releases' code.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - name: Check that the tag is the packages' version
        run: |
          version=$(node -p 'require("./reference/javascript/package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag must be v$version."
            exit 1
          fi
      - run: .ci/run
      - id: pages
        uses: actions/configure-pages@v6
      - run: .venv/bin/python spec/generate/build_site.py --mkdocs site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v4
        with:
          name: downloads
          path: |
            site/downloads/turnrec-*
            site/downloads/SHA256SUMS

  # This fails if the release exists, so nothing below can publish other files under an old name.
  github:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: downloads
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See spec/changelog.md." turnrec-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  python:
    needs: github
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: downloads
      - run: mkdir dist && mv turnrec-*.whl "turnrec-${GITHUB_REF_NAME#v}.tar.gz" dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  javascript:
    needs: github
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: downloads
      - uses: actions/setup-node@v4
        with:
          node-version: "24" # Its npm can publish without a stored token.
      - run: npm publish "./turnrec-${GITHUB_REF_NAME#v}.tgz"

  site:
    needs: github
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
