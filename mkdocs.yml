# spec/generate/build_site.py builds the site with this file. No plugin but the built-in search, no
# hooks and no theme overrides: MkDocs and Zensical must both be able to read it.
site_name: turnrec
site_description: An open format for portable records of conversations with language models
# Only the 404 page and the sitemap need it. Every other link is relative.
site_url: !ENV [SITE_URL, ""]
# The link to the repository. With `repo_url`, every page would ask GitHub for a count of stars.
copyright: !ENV [SITE_FOOTER, ""]
docs_dir: spec
watch: [conformance/README.md, conformance/cases/README.md]
not_in_nav: /examples/
exclude_docs: |
  /generate/
  node_modules/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  variant: classic # For Zensical, whose own look differs.
  font: false # The theme would fetch its fonts from another host.
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css: [assets/site.css]
extra_javascript: [{ path: assets/site.js, type: module }]

markdown_extensions:
  - attr_list
  - tables
  - toc: { permalink: true }
  - pymdownx.highlight:
      extend_pygments_lang: [{ name: jsonl, lang: json }]
      line_spans: line
      pygments_lang_class: true
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences

nav:
  - Home:
      - Overview: index.md
      - Install: install.md
      - Downloads: downloads/index.md
      - Glossary: glossary.md
      - Comparison: comparison.md
      - Changelog: changelog.md
      - Contributing: contributing.md
  - Specification:
      - turnrec 1.0: 1.0/index.md
      - JSON Schemas: schemas.md
      - Rationale: rationale.md
      - security.md
      - registry.md
      - files.md
      - status.md
      - implementations.md
      - reference-implementation.md
      - Conformance protocol: conformance/README.md
      - Conformance cases: conformance/cases/README.md
  - Guides:
      - guides/validate-in-ci.md
      - guides/write-records.md
      - guides/record-a-live-agent.md
      - guides/stay-inside-the-window.md
      - guides/hand-off-and-verify.md
      - Redact a secret: guides/redact-a-secret.md
      - Resume in another agent: guides/resume-in-another-agent.md
      - guides/keep-rules-through-compaction.md
      - guides/analyse-an-archive.md
      - guides/add-a-format.md
      - guides/write-a-reader.md
  - Manual:
      - manual/import.md
      - manual/formats-chat.md
      - manual/formats-agents.md
      - manual/formats-api.md
      - manual/export.md
      - manual/handoff.md
      - manual/resume.md
      - manual/hook.md
      - manual/recording.md
      - manual/counting.md
      - manual/records.md
      - manual/audit.md
      - manual/viewer.md
      - manual/ask.md
      - probes.md
      - manual/speed.md
  - Reference:
      - reference/fields.md
      - reference/problems.md
      - reference/commands.md
      - reference/python.md
      - JavaScript library: manual/javascript.md
  - Validator: validator/index.md
