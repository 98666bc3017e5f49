project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    toc: true
    code-overflow: wrap
    grid:
      body-width: 1000px  # a line of code has 110 characters

website:
  title: devae
  sidebar:
    style: docked
    search: true
    collapse-level: 1
    contents:
      - index.ipynb
      - reference/how_it_works.ipynb
      - section: Tutorials
        contents:
          - tutorials/five_minutes.ipynb
          - tutorials/own_images.ipynb
          - tutorials/faces.ipynb
          - tutorials/specimens.ipynb
          - tutorials/the_paper.ipynb
          - tutorials/comparing_methods.ipynb
      - cli.ipynb
      - section: Reference
        contents:
          - reference/python.ipynb
          - reference/settings.ipynb
          - reference/reading.ipynb
          - reference/data.ipynb
          - reference/limits.ipynb
          - reference/features.ipynb
          - reference/pose.ipynb
          - reference/known_labels.ipynb
          - reference/quantised.ipynb
          - reference/resuming.ipynb
          - reference/formats.ipynb
          - reference/shipped.ipynb
          - reference/scores.ipynb
          - reference/sweeps.ipynb
          - reference/extending.ipynb
          - reference/glossary.ipynb
      - reference/results.ipynb
      - section: Development
        contents:
          - reference/development.ipynb
          - reference/disentangling.ipynb
          - reference/browser.ipynb
      - section: Studies
        contents: studies/*.ipynb
