name: roadcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - .[viz,carla,learn,pcap,pipeline]
