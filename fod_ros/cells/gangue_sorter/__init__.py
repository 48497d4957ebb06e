"""The coal and gangue sorter."""
