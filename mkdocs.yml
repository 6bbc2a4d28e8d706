site_name: gaitcore
site_dir: build/site
strict: true
exclude_docs: "*.py"
theme: { name: mkdocs, highlightjs: false }
validation: { omitted_files: warn, unrecognized_links: warn, anchors: warn }
markdown_extensions: [tables, fenced_code]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            # These methods are for the package's own use.
            filters: ["!^_", "!^(refuse|refuse_enrolled|given|views_needed|dressed|camera_embedder|deviations|ordinary_strangers|from_silhouettes|from_template)$"]
            heading_level: 3
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Start: [install.md, tutorial.md, responsible-use.md]
  - Use:
      [video.md, decoding.md, one-camera.md, rigs.md, input.md, galleries.md, serving.md, training.md,
       evaluation.md, reports.md, simulator.md]
  - Reference: [commands.md, python.md, reference.md, formats.md]
  - Figures: [accuracy.md, open-set.md, free-view-paper-results.md, speed.md]
  - Internals: [architecture.md, finding-people.md, equations.md, development.md]
