package servers

// JDBCCatalog makes the tables of Iceberg's JDBC catalog in PostgreSQL, as they were before it had views. The login owns them.
const JDBCCatalog = `SET ROLE loader;
CREATE TABLE iceberg_tables (
	catalog_name varchar(255), table_namespace varchar(255), table_name varchar(255),
	metadata_location varchar(1000), previous_metadata_location varchar(1000),
	PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE iceberg_namespace_properties (
	catalog_name varchar(255), namespace varchar(255), property_key varchar(255), property_value varchar(1000),
	PRIMARY KEY (catalog_name, namespace, property_key));`
