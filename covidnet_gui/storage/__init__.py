"""The database, its migrations, backups and exports."""
