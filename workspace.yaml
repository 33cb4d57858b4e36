load_from:
  - python_module:
      module_name: palate.definitions
      location_name: palate
