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
      - section: Tutorials
        contents:
          - tutorials/five_minutes.ipynb
          - tutorials/first_run.ipynb
          - tutorials/own_images.ipynb
          - tutorials/faces.ipynb
          - tutorials/the_paper.ipynb
          - tutorials/comparing_methods.ipynb
          - tutorials/own_method.ipynb
      - cli.ipynb
      - section: Reference
        contents: reference/*.ipynb
      - section: Studies
        contents: studies/*.ipynb
