load_from:
  - python_module:
      module_name: ambang_pipelines.definitions
      location_name: ambang
      working_directory: .
