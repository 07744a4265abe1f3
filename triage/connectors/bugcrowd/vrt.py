"""Bugcrowd's Vulnerability Rating Taxonomy, as far as it maps onto CWE. Its ids change between versions."""

_CWES = {
    "application_level_denial_of_service_dos": 400,
    "broken_access_control": 284,
    "broken_access_control.idor": 639,
    "broken_authentication_and_session_management.authentication_bypass": 287,
    "cross_site_request_forgery_csrf": 352,
    "cross_site_scripting_xss": 79,
    "sensitive_data_exposure": 200,
    "server_security_misconfiguration.clickjacking": 451,
    "server_security_misconfiguration.misconfigured_dns": 16,
    "server_security_misconfiguration.no_rate_limiting_on_form": 799,
    "server_security_misconfiguration.path_traversal": 22,
    "server_security_misconfiguration.request_smuggling": 444,
    "server_security_misconfiguration.server_side_request_forgery_ssrf": 918,
    "server_security_misconfiguration.unsafe_cross_origin_resource_sharing": 942,
    "server_side_injection.file_inclusion": 73,
    "server_side_injection.remote_code_execution_rce": 94,
    "server_side_injection.sql_injection": 89,
    "server_side_injection.ssti": 94,
    "server_side_injection.xml_external_entity_injection_xxe": 611,
    "unvalidated_redirects_and_forwards.open_redirect": 601,
}
# An export has display names, which spell the id except for these.
_IDS = {
    "broken_access_control_bac": "broken_access_control",
    "insecure_direct_object_references_idor": "idor",
    "server_side_template_injection_ssti": "ssti",
    "http_request_smuggling": "request_smuggling",
}


def cwe_for(levels: list[str]) -> int | None:
    """By the longest known prefix. Where the VRT names an OWASP category, this is the usual weakness."""
    path = [_IDS.get(level, level) for level in levels[:2]]
    return _CWES.get(".".join(path)) or _CWES.get(".".join(path[:1]))
